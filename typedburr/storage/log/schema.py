"""The log's tables, and how those of version 1 become them. See docs/storage-format.md."""

VERSION = 2

_LATEST = """(SELECT {0} FROM {{records}} WHERE app = {{T_apps}}.id
    ORDER BY sequence_id DESC, revision DESC LIMIT 1)"""
_IS_DIGEST = "ltrim(substr(app_id, {0}, 24), '0123456789abcdef') = ''"
_DERIVED = {
    # The ids that version 1 made up for children, and its partition for notes on them.
    "is_child": f"""CASE WHEN partition_key = '"typedburr-tasks"' OR (
        app_id LIKE '"{"_" * 24}-%-{"_" * 24}"' AND {_IS_DIGEST.format(2)}
        AND {_IS_DIGEST.format("length(app_id) - 24")}) THEN 1 ELSE 0 END""",
    "revision": f"coalesce({_LATEST.format('revision')}, 0)",
    "sequence_id": f"coalesce({_LATEST.format('sequence_id')}, 0)",
    "status": f"""CASE WHEN {_LATEST.format("details")} LIKE '%","failed",%'
        THEN 'failed' ELSE 'halted' END""",
}
_NEW_IN_2 = {
    "spawned_by": ("TEXT", "''"),
    "is_child": ("INTEGER", "0"),
    "writer": ("BIGINT", "0"),
    "revision": ("BIGINT", "0"),
    "sequence_id": ("BIGINT", "0"),
    "status": ("TEXT", "'halted'"),
    "next_action": ("TEXT", "'null'"),
    "incarnation": ("TEXT", "''"),
    "work": ("TEXT", "''"),
    "holder": ("TEXT", "''"),
    "lease_end": ("BIGINT", "0"),
}
"""The types and defaults of the columns that ``{apps}`` has gained."""
_NEW_COLUMNS = [
    f"{name} {kind} NOT NULL DEFAULT {default}" for name, (kind, default) in _NEW_IN_2.items()
]

# A claimed application is in none of the first three, so the steps of a run touch no index.
_AT_REST = "status, is_child, saved_at, id) WHERE holder = ''"
_INDEXES = (
    "CREATE INDEX {T_by_status} ON {T_apps} (" + _AT_REST,
    "CREATE INDEX {T_by_action} ON {T_apps} (next_action, " + _AT_REST,
    "CREATE INDEX {T_by_partition} ON {T_apps} (partition_key, " + _AT_REST,
    "CREATE INDEX {T_claimed} ON {T_apps} (id) WHERE holder <> ''",
    "CREATE INDEX {T_by_parent} ON {T_apps} (spawned_by) WHERE spawned_by <> ''",
)

CREATE = (
    "CREATE TABLE {format} (typedburr_format INTEGER NOT NULL, store_id TEXT NOT NULL)",
    """CREATE TABLE {T_apps} (
        id {serial}, partition_key TEXT NOT NULL, app_id TEXT NOT NULL, forked_from TEXT NOT NULL,
        state_stamp BIGINT NOT NULL, saved_at BIGINT NOT NULL, """
    + ", ".join(_NEW_COLUMNS)
    + ", UNIQUE (partition_key, app_id))",
    """CREATE TABLE {records} (
        app BIGINT NOT NULL, sequence_id BIGINT NOT NULL, revision BIGINT NOT NULL,
        saved_at BIGINT NOT NULL, details TEXT NOT NULL,
        PRIMARY KEY (app, sequence_id, revision)) {clustered}""",
    """CREATE TABLE {changes} (
        app BIGINT NOT NULL, key TEXT NOT NULL, revision BIGINT NOT NULL, operation TEXT NOT NULL,
        place BIGINT NOT NULL, checksum BIGINT NOT NULL, data {blob} NOT NULL,
        PRIMARY KEY (app, key, revision))""",
    *_INDEXES,
)

UPGRADE_FROM_1 = (
    # A worker of version 1 that is still running knows nothing of claims. This makes it fail.
    "ALTER TABLE {T_apps} RENAME COLUMN stamp TO state_stamp",
    *("ALTER TABLE {T_apps} ADD COLUMN " + column for column in _NEW_COLUMNS),
    "UPDATE {T_apps} SET " + ", ".join(map(" = ".join, _DERIVED.items())),
    *_INDEXES,
    f"UPDATE {{format}} SET typedburr_format = {VERSION}",
)

APPS_OF_VERSION_1 = (
    "(SELECT id, partition_key, app_id, forked_from, stamp AS state_stamp, saved_at, "
    + ", ".join(
        f"{_DERIVED.get(name, default)} AS {name}" for name, (_, default) in _NEW_IN_2.items()
    )
    + " FROM {T_apps}) AS apps"
)
"""What ``{apps}`` stands for until the first write upgrades a store, so that reads need not."""

READ_FORMAT = "SELECT * FROM {format}"
ADD_FORMAT = "INSERT INTO {format} VALUES (?, ?)"
