"""Generates producers with random task graphs, and consumers that wait for a task, a group or the whole DAG."""

TRIGGER_RULES = [
    *("none_failed", "none_failed_min_one_success", "all_done", "one_success") * 2,
    *("one_failed", "one_done", "all_failed", "all_skipped", "none_skipped", "always"),
]
# `simulate_runs.py` recognizes the kind of a task by the prefix of its id.
OPERATORS = {
    "work": 'BashOperator(task_id="{id}", bash_command="true"{options})',
    "empty": 'EmptyOperator(task_id="{id}"{options})',
    "skipping": 'BashOperator(task_id="{id}", bash_command="test -e in || exit 99"{options})',
    "soft": 'PythonSensor(task_id="{id}", python_callable=decide, soft_fail=True{options})',
    "branch": 'BranchPythonOperator(task_id="{id}", python_callable=decide{options})',
    "circuit": 'ShortCircuitOperator(task_id="{id}", python_callable=decide{options})',
    "gate": 'ShortCircuitOperator(task_id="{id}", python_callable=decide, ignore_downstream_trigger_rules=False{options})',
    "mapped": 'BashOperator.partial(task_id="{id}"{options}).expand(bash_command=["true", "true"])',
    "skipping_mapped": 'BashOperator.partial(task_id="{id}"{options}).expand(bash_command=["true", "exit 99"])',
    "dynamic": 'BashOperator.partial(task_id="{id}"{options}).expand(bash_command=listing.output)',
}
KIND_WEIGHTS = {"work": 8, "skipping": 2, "branch": 3, "dynamic": 2}
SENSOR_MODULES = {2: "airflow.sensors.python", 3: "airflow.providers.standard.sensors.python"}


def build_random_files(rng, name, major):
    """Return the source of the producer `name` and of its consumers, by file name."""
    kinds = rng.choices(list(OPERATORS), [KIND_WEIGHTS.get(kind, 1) for kind in OPERATORS], k=rng.randint(2, 6))
    variables = [f"{kind}_{index}" for index, kind in enumerate(kinds)]
    group_members = rng.sample(variables, 2)
    rules = TRIGGER_RULES + ["all_done_min_one_success"] * (major == 3)
    lines = ['group = TaskGroup("group", prefix_group_id=False)']
    if "dynamic" in kinds:
        lines.append('listing = PythonOperator(task_id="listing", python_callable=decide)')
    for index, (kind, variable) in enumerate(zip(kinds, variables, strict=True)):
        options = ", task_group=group" if variable in group_members else ""
        parents = rng.sample(variables[:index], min(index, rng.choice([0, 1, 1, 1, 2, 2, 3])))
        if parents and rng.random() < 0.35:
            allowed_rules = [rule for rule in rules if rule != "always" or "expand" not in OPERATORS[kind]]
            options += f', trigger_rule="{rng.choice(allowed_rules)}"'
        lines.append(f"{variable} = {OPERATORS[kind].format(id=variable, options=options)}")
        if parents:
            lines.append(f"[{', '.join(parents)}] >> {variable}")
    if rng.random() < 0.4:
        lines.append(
            f'[{", ".join(variables)}] >> EmptyOperator(task_id="empty_end", trigger_rule="{rng.choice(["all_success", *rules[:4]])}")'
        )
    if rng.random() < 0.2:
        lines += _build_mapped_group(rng, variables)
    if rng.random() < 0.3:
        lines += _build_teardown(rng, variables)
    elif "trigger_rule=" not in "".join(lines).replace("_trigger_rules=", "") and rng.random() < 0.3:
        name_by_major = {2: "fail_stop", 3: "fail_fast"}
        return _build_files(rng, name, major, lines, variables, f", {name_by_major[major]}=True")
    return _build_files(rng, name, major, lines, variables, "")


def _build_mapped_group(rng, variables):
    first, second = (
        OPERATORS[kind].format(id=f"{kind}_batch_{index}", options="")
        for index, kind in enumerate(rng.choices(["work", "skipping"], k=2))
    )
    successor = rng.choice(["", ' >> BashOperator(task_id="work_merge", bash_command="true")'])
    return [
        "@task_group(prefix_group_id=False)",
        "def batch(value):",
        f"    {first} >> {second}",
        f"{rng.choice(variables)} >> batch.expand(value=[1, 2]){successor}",
    ]


def _build_teardown(rng, variables):
    options = rng.choice(["", "setups=setup", "setups=setup", "setups=setup, on_failure_fail_dagrun=True"])
    lines = [
        f'{rng.choice(variables)} >> BashOperator(task_id="work_teardown", bash_command="true").as_teardown({options})'
    ]
    if options:
        kind = rng.choice(["work", "work", "skipping"])
        lines = [f"setup = {OPERATORS[kind].format(id=f'{kind}_setup', options='')}", *lines]
    return lines


def _build_files(rng, name, major, lines, variables, dag_options):
    header = f"from {SENSOR_MODULES[major]} import PythonSensor\n\ndef decide():\n    return True\n\n"
    producer = f'with DAG("{name}", schedule="0 4 * * *", start_date=START{dag_options}):\n'
    files = {f"{name}.py": header + producer + "".join(f"    {line}\n" for line in lines)}
    targets = {
        "dag": "",
        "task": f', external_task_id="{rng.choice(variables)}"',
        "group": ', external_task_group_id="group"',
    }
    for kind, target in targets.items():
        command = rng.choice(["true", "true", "echo {{ ds }}"])
        files[f"{name}_{kind}.py"] = (
            f'with DAG("{name}_{kind}", schedule="0 4 * * *", start_date=START):\n'
            f'    wait = ExternalTaskSensor(task_id="wait", external_dag_id="{name}"{target})\n'
            f'    wait >> BashOperator(task_id="build", bash_command="{command}")\n'
        )
    return files
