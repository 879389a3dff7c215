"""Generates random DAG projects in mixed coding styles. Every sensor in them matches its producer's runs."""

import textwrap

HELPER_MODULE_SOURCE = """
from functools import partial

def build_task(name, **options):
    return BashOperator(task_id=name, bash_command="true", **options)

def build_task_without_options(name):
    return BashOperator(task_id=name, bash_command="true")

def build_sensor(name, dag_id, task_id, hours):
    return ExternalTaskSensor(task_id=name, external_dag_id=dag_id, external_task_id=task_id,
                              execution_delta=timedelta(hours=hours))

def build_dag(name, cron, **options):
    return DAG(name, schedule=cron, start_date=START, **options)

class NoOpOperator(BashOperator):
    def __init__(self, **options):
        super().__init__(bash_command="true", **options)

@task
def print_inputs(*inputs):
    print(inputs)

partial_operator = partial(BashOperator, bash_command="true")
IDS = {f"d{number}": "flow_%d" % number for number in range(9)}
"""
# {0} is the task id.
TASK_TEMPLATES = [
    'BashOperator(task_id="{0}", bash_command="true")',
    'BashOperator(\n    task_id="{0}",  # the name\n    bash_command="echo {{{{ ds }}}}",\n)',
    "EmptyOperator(task_id='{0}')",
    'lib.build_task("{0}")',
    'lib.build_task_without_options("{0}")',
    'lib.NoOpOperator(task_id="{0}")',
    'lib.partial_operator(task_id="{0}")',
    'lib.print_inputs.override(task_id="{0}")()',
    'BashOperator.partial(task_id="{0}").expand(bash_command=["a", "b"])',
]
# {0} is the task id, {1} the index of the producer, {2} the external task id and {3} the delta in hours.
SENSOR_TEMPLATES = [
    'ExternalTaskSensor(task_id="{0}", external_dag_id="flow_{1}", external_task_id={2!r}, '
    "execution_delta=timedelta(hours={3}))",
    'ExternalTaskSensor(\n    task_id="{0}",\n    # the producer\n    external_dag_id=lib.IDS["d{1}"],\n'
    "    external_task_id={2!r},\n    execution_delta=timedelta(minutes=60 * {3}),\n)",
    'lib.build_sensor("{0}", "flow_{1}", {2!r}, {3})',
]
# {0} is the upstream task and {1} the downstream task.
EDGE_TEMPLATES = [
    "{0} >> {1}",
    "{1} << {0}",
    "[{0}] >> {1}",
    "{0} >> [{1}]",
    "({0}) >> ({1})  # in order",
    "(\n    {0}\n    # then\n    >> {1}\n)",
    "{0} \\\n    >> {1}",
    "{0}.set_downstream({1})",
    "{1}.set_upstream([{0}])",
    "chain({0}, {1})",
    "cross_downstream([{0}], [{1}])",
    '{0} >> Label("then") >> {1}',
    "for downstream in [{1}]:\n    {0} >> downstream",
]
# {0} is the DAG id and {1} the cron. {2} and {3} are the body, indented by one level and by two.
DAG_TEMPLATES = [
    'with DAG("{0}", schedule="{1}", start_date=START):\n{2}',
    "with DAG(\n    dag_id='{0}',\n    start_date=START,\n    schedule='{1}',  # daily\n) as pipeline:\n{2}",
    'with lib.build_dag("{0}", "{1}") as pipeline:\n{2}',
    'pipeline = DAG("{0}", schedule="{1}", start_date=START)\n\nwith pipeline:\n{2}',
    '@dag(schedule="{1}", start_date=START)\ndef {0}():\n{2}\n\n{0}()',
    'def create_dag(name):\n    with DAG(name, schedule="{1}", start_date=START) as pipeline:\n{3}\n'
    '    return pipeline\n\npipeline = create_dag("{0}")',
]
STATEMENT_PREFIXES = ["", "", "", "\n", "# a comment\n", "\n# one\n# two\n\n"]


def build_random_project(rng):
    """Return the `files` for `write_project`: two to five DAGs, each scheduled an hour after the previous one."""
    files = {"lib.py": HELPER_MODULE_SOURCE, "raw.py": None}
    task_ids_by_dag = []
    for dag_index in range(rng.randint(2, 5)):
        builder = _DagBodyBuilder(rng)
        builder.add_tasks()
        builder.add_sensors(task_ids_by_dag)
        task_ids_by_dag.append(builder.task_ids)
        body = builder.format_body()
        dag_id = f"flow_{dag_index}"
        cron = f"0 {dag_index + 1} * * *"
        source = rng.choice(DAG_TEMPLATES).format(dag_id, cron, _indent_code(body), _indent_code(_indent_code(body)))
        files[f"{dag_id}.py"] = f"import lib  # for this airflow dag\n\n{source}"
    return files


def _indent_code(code):
    return textwrap.indent(code, "    ")


class _DagBodyBuilder:
    def __init__(self, rng):
        self.rng = rng
        self.task_ids = []  # including any group prefix
        self.task_variables = []
        self.statements = []
        self.edges = []  # (upstream variable, downstream variable)

    def add_tasks(self):
        """Add one to five tasks, all downstream of the first."""
        for index in range(self.rng.randint(1, 5)):
            variable = f"t{index}"
            task_id = variable
            statement = f"{variable} = {self.rng.choice(TASK_TEMPLATES).format(task_id)}"
            if self.rng.random() < 0.2:
                statement = f'with TaskGroup("g{index}"):\n{_indent_code(statement)}'
                task_id = f"g{index}.{task_id}"
            for upstream in self._sample_items(self.task_variables, self.rng.randint(1, 2)):
                self.edges.append((upstream, variable))
            self.statements.append(statement)
            self.task_ids.append(task_id)
            self.task_variables.append(variable)

    def add_sensors(self, task_ids_by_dag):
        """Add sensors upstream of all tasks. `task_ids_by_dag` has the task ids of each earlier DAG."""
        dag_index = len(task_ids_by_dag)
        first_task, *other_tasks = self.task_variables
        sensor_variables = []
        for producer_index in self._sample_items(range(dag_index), self.rng.choice([1, 1, 2])):
            variable = f"wait{producer_index}"
            external_task_id = self.rng.choice([*task_ids_by_dag[producer_index], None])
            delta_hours = dag_index - producer_index
            call = self.rng.choice(SENSOR_TEMPLATES).format(variable, producer_index, external_task_id, delta_hours)
            self.statements.insert(self.rng.randint(0, len(self.statements)), f"{variable} = {call}")
            for downstream in [first_task, *self._sample_items(other_tasks, self.rng.randint(0, 1))]:
                self.edges.append((variable, downstream))
            sensor_variables.append(variable)
        if sensor_variables and self.rng.random() < 0.3:
            self.statements.append('start = EmptyOperator(task_id="start")')
            self.edges += [("start", variable) for variable in sensor_variables]

    def format_body(self):
        self.rng.shuffle(self.edges)
        statements = self.statements + [self.rng.choice(EDGE_TEMPLATES).format(*edge) for edge in self.edges]
        return "".join(f"{self.rng.choice(STATEMENT_PREFIXES)}{statement}\n" for statement in statements)

    def _sample_items(self, items, max_count):
        return self.rng.sample(items, min(len(items), max_count))
