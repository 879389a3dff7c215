"""A project whose ids, owner and SQL contain HTML, Markdown and terminal escape sequences."""

UNSAFE_NAME = """<script>alert("x")</script> | `a` ``` 'b' \\ &amp; [c](d) \x1b[31m"""
DISPLAYED_NAME = UNSAFE_NAME.replace("\x1b", "\\x1b")
UNSAFE_FILES = {
    "raw.py": f"""
        NAME = {UNSAFE_NAME!r}
        with DAG(NAME, schedule='0 4 * * *', description=NAME, default_args={{'owner': NAME}}):
            SQLExecuteQueryOperator(task_id=NAME, sql='SELECT 1 -- </template></script><script>alert(1)</script>')
        with DAG(NAME + '2', schedule='0 4 * * *'):
            ExternalTaskSensor(task_id='w', external_dag_id=NAME, external_task_id=NAME) >> $BUILD
    """
}
