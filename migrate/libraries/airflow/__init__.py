"""A model of what Airflow does while a DAG file is imported. A module imports only from the lines above its own.

names, ids, call_recorder, time_zones   facts about names, ids, calls and dates
schedules                               datasets, timetables and the schedule argument
graph                                   the data of DAGs, tasks and task groups
state                                   everything that the evaluation of one file has created or entered
wiring, insertion_points                edges between tasks, and the statements after which a DAG is complete
tasks, groups                           the objects that the user's code handles, with Airflow's methods
decorators                              `@task` and `@task_group`
dags                                    `DAG` and `@dag`
callables                               the handler of each class and function
subclasses, external_calls              the user's subclasses, and calls to code outside the scan
"""
