"""Reads any other YAML file: a Kubernetes manifest, a CloudFormation template, or Helm values under another name."""

import re
from collections.abc import Iterator
from pathlib import Path

from migrate.settings.deployment.evidence import Evidence, VersionEvidence, VersionRank, build_deployed_evidence
from migrate.settings.deployment.formats.helm import read_helm_values
from migrate.settings.deployment.formats.images import parse_tag
from migrate.settings.files import SettingsFiles

_MWAA_VERSION = re.compile(r"""^ *AirflowVersion: *["']?([\d.]+)""", re.MULTILINE)


def read_manifest(file: Path, text: str, files: SettingsFiles) -> Iterator[Evidence]:
    """The name of `file` does not show that it deploys Airflow, so its version has only the rank of a pin."""
    evidence = list(read_helm_values(file, text, files))
    for release in _MWAA_VERSION.findall(text):
        if version := parse_tag(release):
            evidence.append(build_deployed_evidence(version, release, file))
    for item in evidence:
        if isinstance(item, VersionEvidence):
            yield item._replace(rank=VersionRank.PIN)
        else:
            yield item
