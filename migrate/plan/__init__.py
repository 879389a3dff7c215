"""Decides verdicts, forms and sensor fixes in Airflow's terms. It knows neither syntax nor edits."""

lazy from migrate.plan.emitters import find_outlet_calls
lazy from migrate.plan.planner import ConversionPlanner
lazy from migrate.plan.sensor_fixes import SensorFixPlanner

__all__ = ["ConversionPlanner", "SensorFixPlanner", "find_outlet_calls"]
