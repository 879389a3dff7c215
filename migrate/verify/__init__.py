"""Loads the DAGs before and after the rewrite in the user's Airflow, and compares them.

This is the only package that runs the user's code.
"""
