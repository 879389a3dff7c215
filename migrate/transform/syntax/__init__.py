"""Operations on LibCST nodes that preserve the style of the surrounding code. They know nothing about Airflow."""
