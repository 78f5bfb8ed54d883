"""PEP 249's error classes, and the numbered failures that tdsim raises.

Numbers and messages are Teradata's, except in the last section, where Teradata's are not known.
"""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import ClassVar, NamedTuple

from tdsim.dataclass import dataclass


class Span(NamedTuple):
    """Where something stands in a request's text, as character offsets."""

    start: int
    end: int


class Warning(Exception):
    """Required by PEP 249; tdsim never raises it."""


class Error(Exception):
    """Every failure. `code` is Teradata's number for it."""

    def __init__(
        self, code: int, message: str, span: Span | None = None, hint: str | None = None
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.span = span
        self.hint = hint
        self.row: int | None = None  # of a batch or a load, from 0: the one that caused this
        self.cautions: tuple[str, ...] = ()  # on the request's misleading SQL; only for people

    def __str__(self) -> str:
        return f"[Error {self.code}] {self.message}" + (f" Hint: {self.hint}" if self.hint else "")


def with_hint(error: Error) -> str:
    """For where there is room for one line only."""
    return f"{error.message} {error.hint or ''}".rstrip()


class InterfaceError(Error):
    """The Python interface was misused."""


class DatabaseError(Error):
    """A request failed."""


class DataError(DatabaseError):
    """A value cannot be computed or converted."""


class OperationalError(DatabaseError):
    """A request ran out of room or was aborted."""


class IntegrityError(DatabaseError):
    """A change would break a constraint."""


class InternalError(DatabaseError):
    """A bug in tdsim."""


class ProgrammingError(DatabaseError):
    """The SQL is wrong."""


class NotSupportedError(DatabaseError):
    """Teradata has this, but tdsim does not simulate it."""


@dataclass(frozen=True)
class Failure:
    """One numbered message. Calling it fills in the blanks and gives the error to raise."""

    code: int
    kind: type[Error]
    template: str

    ALL: ClassVar[list["Failure"]] = []  # for DBC.ErrorMsgs

    def __post_init__(self) -> None:
        self.ALL.append(self)

    def __call__(self, *words: object, span: Span | None = None, hint: str | None = None) -> Error:
        return self.kind(self.code, self.template.format(*words), span, hint)


def near_name(name: str, known: Iterable[str]) -> str | None:
    """A hint that offers the known name most like a misspelt one."""
    spellings = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), spellings, n=1, cutoff=0.7)
    return f"Did you mean {spellings[close[0]]}?" if close else None


# Values
NUMERIC_OVERFLOW = Failure(2616, DataError, "Numeric overflow occurred during computation.")
DIVISION_BY_ZERO = Failure(2618, DataError, "Invalid calculation: division by zero.")
BAD_CHARACTER = Failure(2620, DataError, "The format or data contains a bad character.")
NO_MORE_SPOOL = Failure(2646, OperationalError, "No more spool space in {}.")
BAD_SUBSCRIPT = Failure(2662, DataError, "SUBSTR: string subscript out of bounds.")
INVALID_DATE = Failure(2665, DataError, "Invalid date.")
# The same three, where the value came straight from a table's column
IN_A_COLUMN = {
    BAD_CHARACTER.code: Failure(2621, DataError, "Bad character in format or data of {}."),
    BAD_SUBSCRIPT.code: Failure(2663, DataError, "SUBSTR: string subscript out of bounds in {}."),
    INVALID_DATE.code: Failure(2666, DataError, "Invalid date supplied for {}."),
}
BAD_NUMERIC_LITERAL = Failure(
    3535, DataError, "A character string failed conversion to a numeric value."
)
SUBQUERY_HAS_MANY_ROWS = Failure(3669, DataError, "More than one value was returned by a subquery.")
BAD_IMPLICIT_CONVERSION = Failure(
    3754, DataError, "Precision error in FLOAT type constant or during implicit conversions."
)
BAD_DATE_OPERATION = Failure(5407, ProgrammingError, "Invalid operation for DateTime or Interval.")
INVALID_TIMESTAMP = Failure(6760, DataError, "Invalid timestamp.")
INTERVAL_OVERFLOW = Failure(7453, DataError, "Interval field overflow.")
DATETIME_OVERFLOW = Failure(7454, DataError, "DateTime field overflow.")
BAD_RECORD = Failure(
    2673, DataError, "The source parcel length does not match data that was defined."
)
TEXT_TOO_LONG = Failure(3996, DataError, "Right truncation of string data.")

# Constraints and writes
DUPLICATE_PRIMARY_KEY = Failure(2801, IntegrityError, "Duplicate unique prime key error in {}.")
DUPLICATE_ROW = Failure(2802, IntegrityError, "Duplicate row error in {}.")
DUPLICATE_SECONDARY_KEY = Failure(
    2803, IntegrityError, "Secondary index uniqueness violation in {}."
)
NULL_IN_NOT_NULL = Failure(3604, IntegrityError, "Cannot place a null value in a NOT NULL field.")
COLUMN_NEEDS_VALUE = Failure(
    3811, IntegrityError, "Column '{}' is NOT NULL.  Give the column a value."
)
TOO_FEW_VALUES = Failure(
    3812, ProgrammingError, "The positional assignment list has too few values."
)
TOO_MANY_VALUES = Failure(
    3813, ProgrammingError, "The positional assignment list has too many values."
)
BAD_REFERENCE = Failure(2700, IntegrityError, "Referential constraint violation: {}.")
OUTSIDE_VIEW = Failure(3564, IntegrityError, "Range constraint: Check error in field {}.")
CHECK_FAILED = Failure(5317, IntegrityError, "Check constraint violation: Check error in field {}.")
IDENTITY_EXHAUSTED = Failure(
    5753, IntegrityError, "Numbering for Identity Column {} is over its limit."
)
READ_ONLY_VIEW = Failure(
    3823,
    ProgrammingError,
    "VIEW '{}' may not be used for Help Index/Constraint/Statistics, Update, Delete or Insert.",
)
UPSERT_NEEDS_KEY = Failure(
    5562, ProgrammingError, "The UPDATE part of the UPSERT statement is not a single-AMP operation."
)
MERGE_NEEDS_KEY = Failure(
    5758,
    ProgrammingError,
    "The search condition must fully specify the Target table primary index and partition "
    "column(s) and expression must match INSERT specification primary index and partition "
    "column(s).",
)
NO_PARTITION = Failure(5728, IntegrityError, "Partitioning violation for table {}.")
UPDATED_TWICE = Failure(7547, IntegrityError, "Target row updated by multiple source rows.")

# Syntax and names
BAD_TOKEN = Failure(3704, ProgrammingError, "'{}' is not a valid Teradata SQL token.")
SYNTAX = Failure(3706, ProgrammingError, "Syntax error: {}")
SYNTAX_EXPECTED = Failure(
    3707, ProgrammingError, "Syntax error, expected something like {} between {} and {}."
)
OPEN_STRING = Failure(3760, ProgrammingError, "String not terminated before end of text.")
OPEN_COMMENT = Failure(3776, ProgrammingError, "Comment not terminated before end of text.")
DUPLICATE_COLUMN = Failure(
    3515,
    ProgrammingError,
    "Duplication of column {} in a table, derived table, view, macro or trigger.",
)
NO_ACCESS = Failure(3523, ProgrammingError, "{} does not have {} access to {}.")
NO_DATABASE_ACCESS = Failure(3524, ProgrammingError, "{} does not have {} access to database {}.")
NO_COLUMN_ACCESS = Failure(5315, ProgrammingError, "{} does not have {} access to {}.{}.")
REFUSALS = {failure.code for failure in (NO_ACCESS, NO_DATABASE_ACCESS, NO_COLUMN_ACCESS)}
BAD_GRANT = Failure(9970, ProgrammingError, "Invalid GRANT or REVOKE: {}")
NO_SUCH_ROLE = Failure(9971, ProgrammingError, "Role '{}' does not exist.")
ROLE_NOT_GRANTED = Failure(9972, ProgrammingError, "{} has not been granted the role {}.")
DATABASE_NOT_EMPTY = Failure(
    3552, ProgrammingError, "Cannot DROP databases with tables, journal tables, views or macros."
)
NO_SUCH_DATABASE = Failure(3802, ProgrammingError, "Database '{}' does not exist.")
TABLE_EXISTS = Failure(3803, ProgrammingError, "Table '{}' already exists.")
VIEW_EXISTS = Failure(3804, ProgrammingError, "View '{}' already exists.")
MACRO_EXISTS = Failure(3805, ProgrammingError, "Macro '{}' already exists.")
AMBIGUOUS_OBJECT = Failure(
    3806, ProgrammingError, "Table/view/trigger/procedure name '{}' is ambiguous."
)
NO_SUCH_OBJECT = Failure(3807, ProgrammingError, "Object '{}' does not exist.")
AMBIGUOUS_COLUMN = Failure(3809, ProgrammingError, "Column '{}' is ambiguous.")
NO_SUCH_QUALIFIED_COLUMN = Failure(3810, ProgrammingError, "Column/Parameter '{}' does not exist.")
NO_SUCH_MACRO = Failure(3824, ProgrammingError, "Macro '{}' does not exist.")
WRONG_KIND_OF_OBJECT = Failure(3853, ProgrammingError, "'{}' is not a {}.")
NOT_A_VIEW = Failure(3854, ProgrammingError, "'{}' is not a view.")
NOT_A_MACRO = Failure(3855, ProgrammingError, "'{}' is not a macro.")
TABLE_TWICE = Failure(
    3868, ProgrammingError, "A table or view without alias appears more than once in FROM clause."
)
PARAMETER_COUNT = Failure(
    3939,
    ProgrammingError,
    "There is a mismatch between the number of parameters specified and the number of "
    "parameters required.",
)
DATABASE_EXISTS = Failure(
    5612,
    ProgrammingError,
    "A user, database, role, or zone with the specified name already exists.",
)
NO_SUCH_COLUMN = Failure(5628, ProgrammingError, "Column {} not found in {}.")

# Query rules
NOT_GROUPED = Failure(
    3504, ProgrammingError, "Selected non-aggregate values must be part of the associated group."
)
NESTED_AGGREGATE = Failure(3568, ProgrammingError, "Cannot nest aggregate operations.")
AGGREGATE_IN_WHERE = Failure(
    3569, ProgrammingError, "Improper use of an aggregate function in a WHERE Clause."
)
AGGREGATE_IN_GROUP_BY = Failure(
    3625, ProgrammingError, "GROUP BY and WITH...BY clauses may not contain aggregate functions."
)
SUBQUERY_TOO_WIDE = Failure(
    3607, ProgrammingError, "Too many expressions in the select list of a subquery."
)
SUBQUERY_TOO_NARROW = Failure(
    3608, ProgrammingError, "Not enough expressions in the select list of a subquery."
)
BAD_ORDER_POSITION = Failure(3637, ProgrammingError, "Invalid ORDER BY constant.")
UNEQUAL_SELECT_LISTS = Failure(
    3653, ProgrammingError, "All select-lists do not contain the same number of expressions."
)
UNLIKE_SELECT_LISTS = Failure(
    3654, ProgrammingError, "Corresponding select-list expressions are incompatible."
)
BAD_JOIN_REFERENCE = Failure(
    3782, ProgrammingError, "Improper column reference in the search condition of a joined table."
)
CASE_TYPE_MISMATCH = Failure(3800, ProgrammingError, "Datatype Mismatch in THEN/ELSE expression.")
ORDER_NEEDS_POSITIONS = Failure(
    3848, ProgrammingError, "The ORDER BY clause must contain only integer constants."
)
BAD_GROUP_POSITION = Failure(3883, ProgrammingError, "Invalid GROUP BY constant.")
BRANCH_NEEDS_TABLE = Failure(
    3888, ProgrammingError, "A SELECT for a UNION,INTERSECT or MINUS must reference a table."
)
WINDOW_IN_WHERE = Failure(
    5479, ProgrammingError, "Ordered Analytical Functions not allowed in WHERE Clause."
)
NESTED_WINDOW = Failure(5480, ProgrammingError, "Ordered Analytical Functions can not be nested.")
WINDOW_IN_GROUP_BY = Failure(
    5481, ProgrammingError, "Ordered Analytical Functions not allowed in GROUP BY Clause."
)
WINDOW_IN_HAVING = Failure(
    5876, ProgrammingError, "Ordered Analytical Functions not allowed in HAVING Clause."
)
NESTED_WITH = Failure(
    6926,
    ProgrammingError,
    "WITH [RECURSIVE] clause or recursive view is not supported within WITH [RECURSIVE] "
    "definitions, views, triggers or stored procedures.",
)
ALIAS_MISUSED = Failure(3993, ProgrammingError, "Illegal usage of alias name.")
BAD_SAMPLE = Failure(5473, ProgrammingError, "SAMPLE clause has invalid set of arguments.")
BAD_TOP = Failure(6916, ProgrammingError, "TOP N Syntax error: {}")

# Indexes and statistics
TOO_MANY_INDEX_COLUMNS = Failure(3518, ProgrammingError, "Too many columns in an index.")
NO_SUCH_INDEX = Failure(3526, ProgrammingError, "The specified index does not exist.")
INDEX_EXISTS = Failure(3534, ProgrammingError, "Index already exists.")
NO_STATISTICS = Failure(3624, ProgrammingError, "There are no statistics defined for the table.")
BAD_JOIN_INDEX = Failure(5464, ProgrammingError, "Error in Join Index DDL, {}")
BAD_SECONDARY_INDEX = Failure(5466, ProgrammingError, "Error in Secondary Index DDL, {}")
TABLE_HAS_JOIN_INDEX = Failure(
    5467, ProgrammingError, "Cannot drop, MLOAD, or RESTORE a table with join or hash indexes."
)

# Definitions
PRIMARY_INDEX_ALTERED = Failure(
    5735, ProgrammingError, "The primary index columns may not be altered for a nonempty table."
)
INDEX_COLUMN = Failure(3557, ProgrammingError, "Column {} is an index column and cannot be {}.")
BAD_ALTERATION = Failure(3558, ProgrammingError, "Cannot alter the specified attribute(s) for {}.")
COMPRESSED_KEY = Failure(3623, ProgrammingError, "The user cannot use COMPRESS on a primary index.")
COLUMN_HAS_STATISTICS = Failure(
    6956, ProgrammingError, "Column {} has statistics, and cannot be dropped or modified."
)
BAD_REFERENCING = Failure(
    5423, ProgrammingError, "This trigger contains an invalid REFERENCING clause."
)

# Transactions
CANCELLED = Failure(3110, OperationalError, "The transaction was aborted by the user.")
SESSION_ABORTED = Failure(
    3134, OperationalError, "The request was aborted by an ABORT SESSION command."
)
DEADLOCK = Failure(2631, OperationalError, "Transaction ABORTed due to Deadlock.")
ALREADY_LOCKED = Failure(
    7423, OperationalError, "Object already locked and NOWAIT. Transaction Aborted."
)
# These say nothing of the request itself, and undo its whole transaction in either mode.
INTERRUPTIONS = {failure.code for failure in (CANCELLED, SESSION_ABORTED, DEADLOCK, ALREADY_LOCKED)}
NOT_IN_ANSI_MODE = Failure(9975, ProgrammingError, "BT and ET are not allowed in an ANSI session.")
ROW_LOCK_ALONE = Failure(3778, ProgrammingError, "SELECT statement must follow LOCK ROW modifier.")
NEEDS_COMMIT = Failure(
    3722, ProgrammingError, "Only a COMMIT WORK or null statement is legal after a DDL Statement."
)
STRAY_END_TRANSACTION = Failure(3510, ProgrammingError, "Too many END TRANSACTION statements.")
USER_ABORT = Failure(3514, OperationalError, "User-generated transaction ABORT.")
ABORT_WITH_MESSAGE = Failure(3513, OperationalError, "{}")
STATEMENT_AFTER_DDL = Failure(
    3932, ProgrammingError, "Only an ET or null statement is legal after a DDL Statement."
)

# Loads and error tables
FASTLOAD_EXPRESSION = Failure(
    3618, ProgrammingError, "Expression not allowed in Fast Load Insert, column {}."
)
BEING_MLOADED = Failure(2574, OperationalError, "Operation not allowed: {} is being MLoaded.")
NOT_MLOADING = Failure(2580, ProgrammingError, "MLoad not active on table {}.")
ERROR_TABLE_EXISTS = Failure(
    2634, ProgrammingError, "Existing ERROR table(s) or Incorrect use of {} in Fast Load operation."
)
NOT_EMPTY = Failure(2636, ProgrammingError, "{} must be empty for Fast Loading.")
BEING_LOADED = Failure(2652, OperationalError, "Operation not allowed: {} is being Loaded.")
MISSING_ROW = Failure(2797, IntegrityError, "MLoad found no row to update or delete.")
MLOAD_NEEDS_KEY = Failure(
    3537,
    ProgrammingError,
    "A MultiLoad DELETE or UPDATE statement is invalid: it must give the whole primary index.",
)
NO_ROW_CHANGED = Failure(2818, IntegrityError, "Activity count zero for TPump UPDATE or DELETE.")
HAS_INDEXES = Failure(
    3621,
    ProgrammingError,
    "Cannot load table {} unless secondary indexes and join indexes are removed.",
)
HAS_ERROR_TABLE = Failure(5967, ProgrammingError, "{} cannot be {} while it has an error table.")
NOT_FOR_ERROR_TABLE = Failure(
    5979, ProgrammingError, "An error table can be created only for a permanent data table."
)
INDEX_VIOLATIONS = Failure(
    9127,
    IntegrityError,
    "Index violations detected; errors logged in {} where ETC_DBQL_QID = {}.",
)

# Stored procedures and SQL functions
NOT_A_PROCEDURE = Failure(5494, ProgrammingError, "'{}' is not a stored procedure.")
NO_SUCH_PROCEDURE = Failure(5495, ProgrammingError, "Stored Procedure '{}' does not exist.")
WRONG_SESSION_MODE = Failure(
    5510, ProgrammingError, "Invalid session mode for procedure execution."
)
NOT_COMPILED = Failure(
    5526, ProgrammingError, "Stored Procedure is not created/replaced due to error(s). {}"
)
NAMED_ARGUMENTS = Failure(
    5531, ProgrammingError, "Named-list is not supported for arguments of a procedure."
)
NOT_IN_PROCEDURE = Failure(
    5568, ProgrammingError, "SQL statement is not supported within a stored procedure."
)
NO_SUCH_FUNCTION = Failure(5589, ProgrammingError, "Function '{}' does not exist.")
CASE_NOT_FOUND = Failure(7601, DataError, "Case not found for CASE statement.")
SEVERAL_ROWS = Failure(7627, DataError, "SELECT-INTO returned more than one row.")
NO_DATA = Failure(7632, DataError, "No data found.")

# Space
NO_MORE_ROOM = Failure(2644, OperationalError, "No more room in database {}.")
BAD_PERM = Failure(3541, ProgrammingError, "The request to assign new PERMANENT space is invalid.")

# Our own numbers or wording
NO_MORE_TEMPORARY = Failure(2646, OperationalError, "No more temporary space in {}.")
FALLBACK_IN_USE = Failure(
    9981, OperationalError, "The fallback of {} cannot be dropped while AMP {} is down."
)
AMP_DOWN = Failure(9980, OperationalError, "AMP {} is down, and {} has no fallback.")
INDEX_IS_HIDDEN = Failure(
    5465, ProgrammingError, "'{}' is a {}; only the optimizer may read or change it."
)
BAD_PARTITIONING = Failure(5714, ProgrammingError, "Invalid partitioning. {}")
BAD_HASH_INDEX = Failure(5468, ProgrammingError, "Error in Hash Index DDL, {}")
TOO_MANY_INDEXES = Failure(
    3525, ProgrammingError, "'{}' has no room for another secondary, hash or join index."
)
BAD_COLUMN = Failure(3629, ProgrammingError, "Error in the definition of column {}. {}")
BAD_DEFAULT = Failure(3630, ProgrammingError, "A constant does not suit the type of column {}.")
NEEDS_DEFAULT = Failure(
    3559,
    IntegrityError,
    "The new column {} is NOT NULL and has no default, but the table has rows.",
)
TOO_FEW_ARGUMENTS = Failure(3816, ProgrammingError, "The macro was given too few values.")
TOO_MANY_ARGUMENTS = Failure(3817, ProgrammingError, "The macro was given too many values.")
DDL_NOT_ALONE = Failure(3576, ProgrammingError, "Data definition is not valid unless solitary.")
BAD_CONSTRAINT = Failure(3977, ProgrammingError, "Error in a constraint: {}")
NO_SUCH_CONSTRAINT = Failure(3978, ProgrammingError, "The specified constraint does not exist.")
IN_USE = Failure(5313, ProgrammingError, "{} cannot be {} while {} depends on it.")
NOT_FOR_TEMPORARY = Failure(5341, ProgrammingError, "{} is not allowed for a {} table.")
BAD_DEFINITION = Failure(5342, ProgrammingError, "{}")
BAD_STATISTICS = Failure(6969, ProgrammingError, "Error in statistics: {}")
NO_SUCH_PARAMETER = Failure(3595, ProgrammingError, "Parameter '{}' was not declared.")
QUALIFY_NEEDS_WINDOW = Failure(
    3706, ProgrammingError, "Syntax error: QUALIFY needs an ordered analytical function."
)
BAD_RECURSION = Failure(6919, ProgrammingError, "Illegal or unsupported use of a recursive query.")
IDENTITY_COPIED = Failure(
    5788, ProgrammingError, "CREATE TABLE AS currently does not support Identity Columns."
)
IDENTITY_UPDATED = Failure(5776, ProgrammingError, "The Identity Column {} may not be updated.")
BAD_TRIGGER = Failure(5430, ProgrammingError, "Error in Trigger DDL, {}")
TRIGGER_EXISTS = Failure(5431, ProgrammingError, "Trigger '{}' already exists.")
NO_TRIGGERS = Failure(5432, ProgrammingError, "Table '{}' has no triggers.")
TRIGGER_IS_ENABLED = Failure(5433, ProgrammingError, "{} cannot fire the triggers on '{}'.")
CASCADE_TOO_DEEP = Failure(5434, OperationalError, "Triggers may cascade to at most {} levels.")
CIRCULAR = Failure(3596, ProgrammingError, "The {} '{}' refers to itself.")
ROUTINE_EXISTS = Failure(5493, ProgrammingError, "The {} '{}' already exists.")
CALL_NOT_ALONE = Failure(5497, ProgrammingError, "CALL must be alone in its request or macro.")
BAD_CALL = Failure(5532, ProgrammingError, "Invalid call: {}")
BAD_FUNCTION = Failure(5603, ProgrammingError, "Error in the definition of a function: {}")
BAD_BODY = Failure(5525, ProgrammingError, "{}")
SIGNALLED = Failure(7603, OperationalError, "{}")
CALLS_TOO_DEEP = Failure(7604, OperationalError, "Procedure calls nest at most {} deep.")
TOO_MANY_CURSORS = Failure(7605, OperationalError, "At most {} cursors can be open.")
WRONG_TARGET_COUNT = Failure(7608, ProgrammingError, "INTO has {} variables for {} columns.")
CURSOR_IS_OPEN = Failure(7610, ProgrammingError, "The cursor {} is already open.")
BAD_CURSOR_STATE = Failure(7631, ProgrammingError, "The cursor {} is not {}.")
NO_SUCH_CONDITION = Failure(7647, DataError, "The diagnostics area has no such condition.")
NOT_PREPARED = Failure(7688, ProgrammingError, "The statement {} has not been prepared.")
NO_MORE_ROW_IDS = Failure(
    9994, OperationalError, "Too many rows have the same primary index value."
)
TOO_COMPLEX = Failure(3710, OperationalError, "The request is too complex: {}")
NOT_SIMULATED = Failure(9990, NotSupportedError, "tdsim does not simulate {}.")
MISUSE = Failure(9991, InterfaceError, "{}")
FILE_PROBLEM = Failure(9992, OperationalError, "Cannot {} {}: {}.")
BAD_DATA = Failure(9960, DataError, "Cannot load {}: {}.")
ERROR_LIMIT = Failure(9962, IntegrityError, "The limit of {:,} errors has been reached.")
NO_ERROR_TABLE = Failure(9963, ProgrammingError, "{} has no error table.")
CANNOT_LOAD = Failure(9965, ProgrammingError, "{} cannot load {}, which {}.")
BAD_JOB = Failure(9964, ProgrammingError, "{}")
NOT_KEPT = Failure(9961, NotSupportedError, "The database file cannot hold the definition of {}.")
INTERRUPTED = Failure(9998, OperationalError, "Stopped by Ctrl-C. What had completed stands.")
ENDED_BLOCKED = Failure(9952, OperationalError, "The {} ended while session {} was blocked.")
BAD_LESSON = Failure(9950, ProgrammingError, "{}, line {}: {}.")
LESSON_UNTRUE = Failure(9951, ProgrammingError, "The run differs from the lesson: {}.")
BUG = Failure(9999, InternalError, "Internal error in tdsim: {}")
