"""Reads a directory of DAG files into a `Project`, without running any of them."""

lazy from migrate.scan.analyzer import Analyzer, get_access_use
lazy from migrate.scan.comments import IgnoreComments
lazy from migrate.scan.deployments import find_deployment
lazy from migrate.scan.project import scan
lazy from migrate.scan.rescan import Rescan
lazy from migrate.scan.task_analysis.data.checks import looks_like_check_name

__all__ = ["Analyzer", "IgnoreComments", "Rescan", "find_deployment", "get_access_use", "looks_like_check_name", "scan"]
