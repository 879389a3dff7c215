"""Reads `airflow.cfg`."""

import configparser
from collections.abc import Iterator
from pathlib import Path

from migrate.settings.deployment.evidence import SECTION_BY_OPTION, Evidence, OptionEvidence, OptionRank
from migrate.settings.files import SettingsFiles


def parse_ini(text: str) -> configparser.RawConfigParser:
    config = configparser.RawConfigParser(strict=False, allow_no_value=True)
    try:
        config.read_string(text)
    except configparser.Error as error:
        raise ValueError("invalid INI syntax") from error
    return config


def read_airflow_cfg(file: Path, text: str, _files: SettingsFiles) -> Iterator[Evidence]:
    config = parse_ini(text)
    for option, section in SECTION_BY_OPTION.items():
        if config.has_option(section, option):
            yield OptionEvidence(option, config.get(section, option), OptionRank.CONFIG_FILE, file)
