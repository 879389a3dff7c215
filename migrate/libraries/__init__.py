"""What the names of Airflow and its frameworks mean to the interpreter.

`library.AirflowLibrary` receives the interpreter's calls, and finds their handlers in `registry`. Each subpackage
models one framework.
"""
