from datetime import datetime, timedelta

START = datetime(2024, 1, 1)


def defaults(owner):
    return {"owner": owner, "retries": 2, "retry_delay": timedelta(minutes=10)}
