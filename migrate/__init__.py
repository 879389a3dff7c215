"""Rewrites sensor and staggered-cron chains of Airflow DAGs into dataset schedules."""

__version__ = "0.2.0"
