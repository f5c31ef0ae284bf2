"""The ways in which a connector is set up."""

from dataclasses import dataclass, field


@dataclass
class Setup:
    """How it departs from config/debezium-*.json."""

    name: str
    added: dict[str, str] = field(default_factory=dict)
    removed: tuple[str, ...] = ()


SHIPPED = Setup("shipped")
SCHEMALESS = Setup(
    "schemaless",
    added={"key.converter.schemas.enable": "false", "value.converter.schemas.enable": "false"},
)
DEFAULTS = Setup(
    "defaults", removed=("skipped.operations", "value.converter.replace.null.with.default")
)
SETUPS = [SHIPPED, SCHEMALESS, DEFAULTS]

# With several partitions, the two halves of a key change may be read in either order.
TOPIC_SETTINGS = {
    "topic.creation.default.partitions": "3",
    "topic.creation.default.replication.factor": "1",
}
