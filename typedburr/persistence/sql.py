"""The store's tables and statements. docs/storage-format.md describes them."""

VERSION = 1

TABLES = (
    "CREATE TABLE {format} (typedburr_format INTEGER NOT NULL, store_id TEXT NOT NULL)",
    """CREATE TABLE {apps} (
        id {serial}, partition_key TEXT NOT NULL, app_id TEXT NOT NULL, forked_from TEXT NOT NULL,
        stamp BIGINT NOT NULL, saved_at BIGINT NOT NULL,
        UNIQUE (partition_key, app_id))""",
    """CREATE TABLE {records} (
        app BIGINT NOT NULL, sequence_id BIGINT NOT NULL, revision BIGINT NOT NULL,
        saved_at BIGINT NOT NULL, details TEXT NOT NULL,
        PRIMARY KEY (app, sequence_id, revision)) {clustered}""",
    """CREATE TABLE {changes} (
        app BIGINT NOT NULL, key TEXT NOT NULL, revision BIGINT NOT NULL, operation TEXT NOT NULL,
        place BIGINT NOT NULL, checksum BIGINT NOT NULL, data {blob} NOT NULL,
        PRIMARY KEY (app, key, revision))""",
)

READ_VERSION = "SELECT typedburr_format FROM {format}"
READ_ID = "SELECT store_id FROM {format}"
ADD_FORMAT = "INSERT INTO {format} VALUES (?, ?)"

_APP = "SELECT id, app_id, forked_from, stamp FROM {apps} WHERE partition_key = ?"
FIND_APP = _APP + " AND app_id = ?"
LIST_APPS = _APP + " ORDER BY saved_at DESC, id DESC"
LATEST_APP = LIST_APPS + " LIMIT 1"
ADD_APP = """INSERT INTO {apps} (partition_key, app_id, forked_from, stamp, saved_at)
    VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id"""
CLAIM_APP = "UPDATE {apps} SET stamp = ?, saved_at = ? WHERE id = ? AND stamp = ?"
LOCK_APP = """UPDATE {apps} SET stamp = stamp WHERE partition_key = ? AND app_id = ?
    RETURNING id, stamp"""

ADD_RECORD = "INSERT INTO {records} VALUES (?, ?, ?, ?, ?)"
_RECORDS = "SELECT sequence_id, revision, saved_at, details FROM {records} WHERE app = ?"
LIST_RECORDS = _RECORDS + " ORDER BY sequence_id, revision"
FIND_RECORD = (
    _RECORDS + " AND sequence_id BETWEEN ? AND ? ORDER BY sequence_id DESC, revision DESC LIMIT 1"
)
FIRST_KEPT = """SELECT sequence_id, min(revision) FROM {records} WHERE app = ?
    GROUP BY sequence_id ORDER BY sequence_id DESC LIMIT 1 OFFSET ?"""
PRUNE_RECORDS = "DELETE FROM {records} WHERE app = ? AND sequence_id < ?"

ADD_CHANGE = "INSERT INTO {changes} VALUES (?, ?, ?, ?, ?, ?, ?)"
_CHANGE = "SELECT c.key, c.revision, c.operation, c.place, c.checksum, c.data"
LIST_CHANGES = _CHANGE + " FROM {changes} c WHERE app = ? ORDER BY revision, place"

# Hops through the index from key to key, then back to where each key's chain starts.
_STARTS = """WITH RECURSIVE keys (key) AS (
        SELECT min(key) FROM {changes} WHERE app = ?
        UNION ALL
        SELECT (SELECT min(key) FROM {changes} WHERE app = ? AND key > keys.key)
        FROM keys WHERE key IS NOT NULL
    ), starts (key, revision) AS MATERIALIZED (
        SELECT key, (
            SELECT revision FROM {changes}
            WHERE app = ? AND key = keys.key AND revision <= ? AND operation IN ('set', 'delete')
            ORDER BY revision DESC LIMIT 1)
        FROM keys WHERE key IS NOT NULL
    ) """
LIST_STARTS = _STARTS + "SELECT key, revision FROM starts"
READ_ENDS = _STARTS + _CHANGE + ", starts.revision FROM starts CROSS JOIN "
"""Each chain's last change, and where it starts. Ends with the database's ``end_of_each``."""
END = """app = ? AND c.key = starts.key AND c.revision = (
    SELECT max(revision) FROM {changes} WHERE app = ? AND key = starts.key AND revision <= ?)"""
READ_CHAIN = """SELECT operation, data FROM {changes}
    WHERE app = ? AND key = ? AND revision BETWEEN ? AND ? ORDER BY revision"""
PRUNE_CHANGES = "DELETE FROM {changes} WHERE app = ? AND key = ? AND revision < ?"

REMOVE_LATER_RECORDS = "DELETE FROM {records} WHERE app = ? AND (sequence_id > ? OR revision > ?)"
TAKE_BACK = (
    "DELETE FROM {changes} WHERE app = ? AND revision > ?",
    "DELETE FROM {records} WHERE app = ? AND revision > ?",
)
DELETE_APP = (
    "DELETE FROM {changes} WHERE app = ?",
    "DELETE FROM {records} WHERE app = ?",
    "DELETE FROM {apps} WHERE id = ?",
)
