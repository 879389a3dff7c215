"""`migrate explain`."""

import pytest


@pytest.mark.parametrize("subject", ["transform", "churn", "fraud", "ledger", "ingest", "early-start", "task-missing"])
def test_output_matches_the_snapshot(example, run_migrate, assert_snapshot, subject):
    assert_snapshot(run_migrate("explain", subject).out, f"explain/{subject}.txt")


def test_an_unknown_subject_suggests_the_nearest_name(example, run_migrate):
    assert run_migrate("explain", "chrun").err == "Error: 'chrun' is neither a DAG nor a code. Did you mean 'churn'?\n"


@pytest.mark.parametrize("subject", ["churn", "ingest", "report"])
def test_a_converted_dag_shows_its_form_and_dataset_links(example, run_migrate, assert_snapshot, subject):
    run_migrate()
    assert_snapshot(run_migrate("explain", subject).out, f"explain/{subject}-converted.txt")


def test_a_dispatcher_is_explained_as_its_consumer(example, run_migrate):
    run_migrate()
    assert run_migrate("explain", "churn__dispatcher").out == run_migrate("explain", "churn").out


def test_a_code_of_both_a_reason_and_a_finding_prints_its_example_once(run_migrate):
    assert run_migrate("explain", "task-missing").out.count("# report.py") == 1
