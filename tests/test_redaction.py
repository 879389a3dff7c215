import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrate.redaction import redact_credentials

# `SECRET` is the position of the credential.
TEMPLATES = [
    "s3://KEY:SECRET@bucket/key",
    "postgresql+psycopg2://etl:SECRET@db:5432/shop",
    "redis://:SECRET@cache/0",
    "https://proxy.example/?target=blob&sig%3DSECRET",
    "mssql://etl@server:SECRET@server.example/shop",
    "s3://{{ var.value.user }}:SECRET@bucket",
    "https://account.example/container/blob?sv=2024&sig=SECRET&sp=r",
    "https://bucket.example/key?X-Amz-Credential=SECRET&X-Amz-Signature=SECRET",
    "https://api.example/rows?page=1&access_token=SECRET",
    "https://api.example/rows?key=SECRET",
    "https://api.example/weather?q=Oslo&appid=SECRET",
    "https://api.example/rows?serviceKey=SECRET&user_key=SECRET&page=1",
    "https://api.example/rows?secret_id=SECRET&auth_code=SECRET",
    "https://api.telegram.org/bot123456:SECRET/getUpdates",
    "jdbc:sqlserver://db;user=etl;password=SECRET;encrypt=true",
    "Driver={ODBC};UID=etl;PWD={SECRET;SECRET};",
    "AccountName=shop;AccountKey=SECRET==;EndpointSuffix=example",
    "host=db password=SECRET dbname=shop",
    "jdbc:oracle:thin:etl/SECRET@db:1521/shop",
    "PGPASSWORD=SECRET psql -h db",
    "export DB_PASS='SECRET SECRET'",
    "load --password SECRET --table orders",
    'load --client-secret "SECRET SECRET"',
    "mysql -h db -u etl -pSECRET shop",
    "sshpass -p SECRET scp a b",
    "curl -s -u etl:SECRET https://api.example",
    "curl -H 'Authorization: Bearer SECRET' https://api.example",
    "curl -H 'X-Api-Key: SECRET' https://api.example",
    "COPY t FROM 's3://b/k' CREDENTIALS 'aws_access_key_id=SECRET;aws_secret_access_key=SECRET'",
    "COPY t FROM 's3://b/k' ACCESS_KEY_ID 'SECRET' secret_access_key 'SECRET'",
    "CREATE USER etl IDENTIFIED BY 'SECRET'",
    'connect(user="etl", password="SECRET")',
    'API_TOKEN: str = "SECRET"',
    "{'apiKey': 'SECRET', 'rows': 1}",
    r'data="{\"password\": \"SECRET\"}"',
    'os.environ["PGPASSWORD"] = "SECRET"',
    'Variable.get("db_password", default_var="SECRET")',
    '["load", "--token", "SECRET"]',
    'headers={"Authorization": f"Basic SECRET"}',
]
SECRETS = st.text(string.ascii_letters + string.digits + "+/-_%~!", max_size=40).map(lambda text: f"Zq{text}Qz")


@pytest.mark.parametrize("template", TEMPLATES)
@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(secret=SECRETS)
def test_the_result_does_not_depend_on_the_secret(template, secret):
    redacted = redact_credentials(template.replace("SECRET", secret))
    assert redacted == redact_credentials(template.replace("SECRET", "other"))
    assert redact_credentials(redacted) == redacted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("reads s3://KEY:a/b@c+d@bucket/key, which", "reads s3://***@bucket/key, which"),
        ("reads https://host/a?sv=1&sig=a%2Fb, which", "reads https://host/a?sv=1&sig=***, which"),
        ("https://0a1b2c@git.example/shop.git", "https://***@git.example/shop.git"),
        ("etl:hunter2@tcp(db:3306)/shop", "***@tcp(db:3306)/shop"),
        (r'password="a\"b", user="etl"', 'password="***", user="etl"'),
        ("https://hooks.slack.com/services/T0/B0/abc", "https://hooks.slack.com/services/***"),
        (f'login("AKIA{"A1" * 8}", "ghp_{"aB3" * 12}")', 'login("***", "***")'),
        ("-----BEGIN PRIVATE KEY-----\\nMIIE\\n-----END", "-----BEGIN PRIVATE KEY-----***-----END"),
        (" " + "aB3/" * 16, " ***"),
    ],
)
def test_only_the_credential_is_replaced(text, expected):
    assert redact_credentials(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "abfss://container@account.dfs.core.windows.net/orders",
        "https://api.example:8443/users/@me?page=2",
        "postgres://db:5432/shop/public/orders",
        "s3://bucket/day=2024-01-01/key=orders/part.csv",
        "dags/secret.py:12: error never-matches: refresh_token: it waits for rotate_password/load",
        "migrate --accept partial-gating:refresh_token --link rotate_secret:report --dry-run",
        'schedule="@daily", secret_id="warehouse", bypass=True, partition_key="day"',
        "mysql -h db -P3306 --password --verbose",
        "image:1.2@sha256:0a1b",
    ],
)
def test_text_without_credentials_is_unchanged(text):
    assert redact_credentials(text) == text
