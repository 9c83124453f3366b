"""The log's statements, as templates for ``Tables.sql``."""

_APP = """SELECT id, state_stamp, revision, sequence_id, partition_key, app_id, forked_from,
    spawned_by, writer, saved_at, status, next_action, incarnation, work, holder, lease_end - {now}
    FROM {apps} WHERE """
_NAMED = "partition_key = ? AND app_id = ?"
FIND_APP = _APP + _NAMED
LOCK_APP = FIND_APP + " {for_update}"
LIST_APP_IDS = """SELECT app_id FROM {apps} WHERE partition_key = ?
    ORDER BY saved_at DESC, id DESC LIMIT ?"""
_CHILD = "spawned_by = ? AND spawned_by <> ''"  # the second test lets the index be used
LOCK_CHILDREN = "SELECT id, partition_key, app_id FROM {apps} WHERE " + _CHILD + " {for_update}"


def select_apps(conditions: str) -> str:
    return _APP + conditions


ADD_APP = """INSERT INTO {apps} (partition_key, app_id, forked_from, spawned_by, is_child,
    state_stamp, revision, sequence_id, saved_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO NOTHING"""
_SET_TIP = """UPDATE {apps} SET state_stamp = ?, revision = ?, sequence_id = ?, saved_at = ?,
    writer = coalesce(?, writer), status = ?, next_action = ?, incarnation = ?, work = ?"""
_IS_AT = " WHERE id = ? AND state_stamp = ? AND revision = ? AND sequence_id = ? AND holder = ?"
MOVE_TIP = _SET_TIP + _IS_AT
MOVE_TIP_AND_RELEASE = _SET_TIP + ", holder = ''" + _IS_AT
RESET_TIP = "UPDATE {apps} SET state_stamp = ?, revision = ?, sequence_id = ? WHERE id = ?"
RESET_STANDING = "UPDATE {apps} SET status = ?, next_action = ? WHERE id = ?"

CLAIM = """UPDATE {apps} SET holder = ?, lease_end = {now} + ?, status = 'running',
    next_action = ?, incarnation = ? WHERE id = ? AND state_stamp = ? AND holder = ?"""
RENEW = """UPDATE {apps} SET lease_end = {now} + ?
    WHERE partition_key = ? AND app_id = ? AND holder = ?"""
RELEASE = """UPDATE {apps} SET holder = '', status = ?
    WHERE partition_key = ? AND app_id = ? AND holder = ?"""
DELETE_EMPTY_APP = """DELETE FROM {apps}
    WHERE partition_key = ? AND app_id = ? AND holder = ? AND revision = ?"""

_ADD_ROWS = (
    "INSERT INTO {records} (sequence_id, revision, saved_at, details, app) SELECT ?, ?, ?, ?, ",
    "INSERT INTO {changes} (key, revision, operation, place, checksum, data, app) "
    "SELECT ?, ?, ?, ?, ?, ?, ",
)
ADD_ROWS = [each + "?" for each in _ADD_ROWS]
_IF_STAMPED = "id FROM {apps} WHERE id = ? AND state_stamp = ? ON CONFLICT DO NOTHING"
ADD_ROWS_IF_STAMPED = [each + _IF_STAMPED for each in _ADD_ROWS]
"""These add nothing unless ``MOVE_TIP`` has set that stamp, and nothing when they are repeated."""

_RECORD = "SELECT sequence_id, revision, saved_at, details"
_RECORDS = _RECORD + " FROM {records} WHERE app = ?"
LIST_RECORDS = _RECORDS + " AND revision >= 0 ORDER BY sequence_id, revision"
_LAST_IN_RANGE = """ AND sequence_id BETWEEN ? AND ? AND revision <= ?
    ORDER BY sequence_id DESC, revision DESC LIMIT 1"""
_OF_NAMED_APP = " FROM {records} WHERE app = (SELECT id FROM {T_apps} WHERE " + _NAMED + ")"
FIND_RECORD = _RECORDS + _LAST_IN_RANGE
FIND_RECORD_BY_NAME = _RECORD + _OF_NAMED_APP + _LAST_IN_RANGE
FIRST_KEPT = """SELECT sequence_id, min(revision) FROM {records} WHERE app = ? AND revision >= 0
    GROUP BY sequence_id ORDER BY sequence_id DESC LIMIT 1 OFFSET ?"""
PRUNE_START = "DELETE FROM {records} WHERE app = ? AND sequence_id <= ? AND revision < 0"
PRUNE_RECORDS = "DELETE FROM {records} WHERE app = ? AND sequence_id < ?"
REMOVE_LATER_RECORDS = "DELETE FROM {records} WHERE app = ? AND (sequence_id > ? OR revision > ?)"

_CHANGE = "SELECT c.key, c.revision, c.operation, c.place, c.checksum, c.data"
_CHANGES = _CHANGE + " FROM {changes} c WHERE app = ? AND revision BETWEEN ? AND ?"
LIST_CHANGES = _CHANGES + " ORDER BY revision, place"
LIST_CHANGES_OF_KEY = _CHANGES + " AND key = ? ORDER BY revision"
REMOVE_LATER_CHANGES = "DELETE FROM {changes} WHERE app = ? AND revision > ?"
PRUNE_CHANGES = "DELETE FROM {changes} WHERE app = ? AND key = ? AND revision < ?"


def _ends(app_and_revision: str) -> str:
    """Each key's last change at a revision.

    It hops through the index from key to key, so that its cost does not grow with the history.
    """
    return f"""WITH RECURSIVE keys (app, revision, key) AS (
        SELECT app, revision, (SELECT min(key) FROM {{changes}} WHERE app = wanted.app)
        FROM ({app_and_revision}) AS wanted
        UNION ALL
        SELECT app, revision,
            (SELECT min(key) FROM {{changes}} WHERE app = keys.app AND key > keys.key)
        FROM keys WHERE key IS NOT NULL
    ) {_CHANGE} FROM keys CROSS JOIN {{last_change}}"""


READ_ENDS = _ends("SELECT ? AS app, ? AS revision")
READ_ENDS_BY_NAME = _ends("SELECT app, revision" + _OF_NAMED_APP + _LAST_IN_RANGE)
READ_END = (
    _CHANGE
    + " FROM {changes} c WHERE app = ? AND key = ? AND revision <= ? ORDER BY revision DESC LIMIT 1"
)
FIND_START = """SELECT revision FROM {changes}
    WHERE app = ? AND key = ? AND revision BETWEEN ? AND ?
    AND operation IN ('set', 'delete', 'borrow') ORDER BY revision DESC LIMIT 1"""
READ_CHAIN = (
    "SELECT operation, data FROM {changes} WHERE app = ? AND key = ? AND revision <= ? "
    "AND revision >= coalesce((" + FIND_START + "), ?) ORDER BY revision"
)
JOIN_CHAIN = "SELECT {joined_data} FROM (" + READ_CHAIN + ") AS chain"
LIST_LOANS = (
    "SELECT DISTINCT data FROM {changes} WHERE operation = 'borrow' "
    "AND app IN (SELECT id FROM {apps} WHERE " + _CHILD + ")"
)

DELETE_APP = (
    "DELETE FROM {changes} WHERE app = ?",
    "DELETE FROM {records} WHERE app = ?",
    "DELETE FROM {apps} WHERE id = ?",
)
