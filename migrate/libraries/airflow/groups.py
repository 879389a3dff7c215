"""`TaskGroup`."""

from dataclasses import dataclass

from migrate.interpreter import MISSING, Interpreter, Value, containers
from migrate.libraries.airflow.graph import Arguments, GroupNode, TaskNode
from migrate.libraries.airflow.ids import convert_id_to_value, convert_value_to_id, make_unique_id
from migrate.libraries.airflow.state import EvaluationState
from migrate.libraries.airflow.task_lists import GROUP_TASK_LISTS, record_list_read
from migrate.libraries.airflow.wiring import Boundary, Wirable
from migrate.model import UNKNOWN_SUBSTRING, Unknown


@dataclass(eq=False, repr=False, kw_only=True)
class GroupObject(GroupNode, Wirable):
    state: EvaluationState

    def get_boundary_tasks(self, interpreter: Interpreter, boundary: Boundary) -> list[TaskNode]:
        if not self.tasks and self.dag:
            self.dag.mark_incomplete(interpreter.make_unknown("an empty task group is wired"))
        if boundary == "roots":
            members = set(self.tasks)
            return [task for task in self.tasks if members.isdisjoint(task.upstream)]
        members = {task for task in self.tasks if not task.is_ignored_teardown}
        return [task for task in self.tasks if task in members and members.isdisjoint(task.downstream)]

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name in GROUP_TASK_LISTS:
            record_list_read(interpreter, self.dag, name)
        match name:
            case "roots" | "leaves":
                return self.get_boundary_tasks(interpreter, name)
            case "group_id":
                return convert_id_to_value(interpreter, self.id)
            case "dag":
                return self.dag or MISSING
        return super().get_attribute(interpreter, name)

    def get_elements(self, interpreter: Interpreter) -> list[Value]:
        return list(self.tasks)

    def enter_context(self, interpreter: Interpreter) -> Value:
        self.state.open_groups.append(self)
        return self

    def exit_context(self, interpreter: Interpreter) -> None:
        if self in self.state.open_groups:
            self.state.open_groups.remove(self)


def create_group(state: EvaluationState, interpreter: Interpreter, arguments: Arguments) -> GroupObject:
    dag, parent = state.resolve_parents(arguments.get("dag"), arguments.get("parent_group"))
    group_id = convert_value_to_id(containers.look_up_key(arguments, "group_id"))
    if parent:
        group_id = parent.get_child_id(group_id)
    if dag and arguments.get("add_suffix_on_collision"):
        group_id = make_unique_id(group_id, dag.groups)
    prefix_group_id = containers.look_up_key(arguments, "prefix_group_id", default=True)
    if isinstance(prefix_group_id, Unknown):
        group_id = UNKNOWN_SUBSTRING
    default_args = interpreter.register_container(dict(parent.default_args) if parent else {})
    containers.update_mapping(interpreter, default_args, arguments.get("default_args"))
    group = GroupObject(
        state=state, dag=dag, parent=parent, id=group_id, prefixes_ids=bool(prefix_group_id), default_args=default_args
    )
    if dag:
        dag.groups[group_id] = group
        dag.mark_modified(interpreter)
    return group
