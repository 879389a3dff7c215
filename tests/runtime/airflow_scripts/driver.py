"""Runs on Airflow's interpreter: creates and clears DAG runs. Reads one JSON request per line of stdin."""

import json
import sys

responses, sys.stdout = sys.stdout, sys.stderr

import airflow  # noqa: E402
import pendulum  # noqa: E402
from airflow.models.serialized_dag import SerializedDagModel  # noqa: E402
from airflow.utils import types  # noqa: E402
from airflow.utils.session import create_session  # noqa: E402
from airflow.utils.state import DagRunState  # noqa: E402

AIRFLOW_2 = airflow.__version__.startswith("2.")


def create_run(dag, run_type, date, session, state=DagRunState.QUEUED):
    if run_type == "manual":
        interval = dag.timetable.infer_manual_data_interval(run_after=date)
    else:
        interval = (date, date.add(hours=1))
    if AIRFLOW_2:
        dates = {"execution_date": date, "external_trigger": run_type == "manual"}
    else:
        dates = {"logical_date": date, "run_after": interval[1], "triggered_by": types.DagRunTriggeredByType.TEST}
    return dag.create_dagrun(
        run_id=f"{run_type}__{(date if AIRFLOW_2 else interval[1]).isoformat()}",
        run_type=types.DagRunType(run_type),
        data_interval=interval,
        state=state,
        session=session,
        **dates,
    )


def perform_action(action, dag_id, date_text):
    date = pendulum.parse(date_text)
    with create_session() as session:
        dag = SerializedDagModel.get(dag_id, session=session).dag
        if action == "clear":
            dag.clear(start_date=date, end_date=date, session=session)
        elif action == "history":  # a run that succeeded before the deployment: no event, and no task added since
            run = create_run(dag, "scheduled", date, session, DagRunState.SUCCESS)
            run.start_date = run.end_date = pendulum.now("UTC")
            for instance in run.get_task_instances(session=session):
                instance.state, instance.end_date = "success", run.end_date
                if instance.task_id == "done":
                    session.delete(instance)
        else:
            create_run(dag, action, date, session)


for line in sys.stdin:
    perform_action(*json.loads(line))
    print("done", file=responses, flush=True)
