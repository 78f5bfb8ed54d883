"""Teradata SQL that the grammar leaves out, recognised by the place where the parser stops.

Each row is a pattern (see `parser_position.py`) and the feature's name. A pattern asks for enough
of what follows to tell the feature from a slip: `SAMPLE 10` is a clause, but `AS sample` is a bad
name.
To simulate a feature, give it a rule in the grammar and delete its row.
"""

from tdsim.syntax.parser_position import ParserPosition

_NAME = r'[\w#$"]+'
_DEFINE = "(?:CREATE|REPLACE|ALTER|RENAME|DROP|SHOW|HELP|COMMENT(?: ON)?) @ (?:SPECIFIC )?"

_STATEMENTS = (
    ("TRIGGER .*@ CALL", "CALL in a trigger"),
    (
        "LANGUAGE @ (?:C|CPP|JAVA|R)|(?:FUNCTION|PROCEDURE) .*@ (?:NO SQL|EXTERNAL)",
        "external routines",
    ),
    ("FUNCTION .*RETURNS @ TABLE|ALTER @ (?:SPECIFIC )?FUNCTION", "external routines"),
    (r"(?:CREATE|REPLACE) FUNCTION [^()]*\( @ .* EXTERNAL NAME", "external routines"),
    ("ALTER PROCEDURE .*@ [^;]+", "this form of ALTER PROCEDURE"),
    ("ALLOCATE @ \\w+ CURSOR", "reading another procedure's result set"),
    (f"{_DEFINE}(?:(?:INSTANCE|CONSTRUCTOR) )?METHOD", "methods of user-defined types"),
    (f"{_DEFINE}(?:CAST|ORDERING|TRANSFORM)|ALTER @ TYPE", "the routines of user-defined types"),
    ("CREATE TYPE .*(?:@ (?:INSTANCE|CONSTRUCTOR|METHOD))", "methods of user-defined types"),
    (r"CREATE TYPE [^(]*AS @type \(", "structured types"),
    ("CREATE TYPE .*@ V?ARRAY", "array types"),
    (f"{_DEFINE}PROFILE", "profiles"),
    (f"{_DEFINE}EXTERNAL ROLE|SET ROLE @ EXTERNAL", "external roles"),
    (f"{_DEFINE}(AUTHORIZATION|MAP|ZONE|FOREIGN TABLE|FOREIGN SERVER)", r"the object type \1"),
    ("CREATE (?:MULTISET|SET) @ FOREIGN TABLE", "the object type FOREIGN TABLE"),
    (f"{_DEFINE}(?:AVRO|CSV) SCHEMA", "the type DATASET"),
    ("TEMPORARY @ TRACE TABLE", "trace tables"),
    ("(?:GRANT|REVOKE) @ (ZONE|MAP|CONSTRAINT)", r"rights to a \1"),
    ("(?:BEGIN|END|CHECKPOINT) @ (?:CONCURRENT )?ISOLATED LOADING", "load isolation"),
    ("@statement (?:LOGGING (?:INCREMENTAL|ONLINE) ARCHIVE|INCREMENTAL RESTORE)", "archives"),
    (
        "@statement (?:INITIATE|RESTART) (?:INDEX|PARTITION) ANALYSIS|COLLECT @ DEMOGRAPHICS"
        "|STAT(?:S|ISTICS)? @ (?:FOR SAMPLE|FROM)|QUERY @ CAPTURE",
        "the query capture facility",
    ),
    ("MODIFY @ PROFILE", "MODIFY PROFILE"),
    ("DIAGNOSTIC @ (?!HELPSTAT)([A-Z_]+)", r"DIAGNOSTIC \1"),
    ("@statement (GIVE|ECHO|CHECKPOINT) [^;]+", r"\1"),
    (
        "(?:SESSION|SS) @ TRANSACTIONS? ANSI",
        "a change of mode by SQL; use .SET SESSION TRANSACTION ANSI",
    ),
    ("(?:SET SESSION|SS) @ ([A-Z_]+)", r"SET SESSION \1"),
    ("(?:BEGIN|END) @ LOGGING", "access logging"),
    ("QUERY LOGGING .*@ (THRESHOLD|SUMMARY|MODE|ACCOUNT)", r"query logging by \1"),
    ("HELP @ '", "online HELP"),
    ("HELP @ TEMPORARY", "HELP TEMPORARY"),
    (f"HELP .* @ (?:COLUMN|INDEX) (?:{_NAME}|\\()", "HELP STATISTICS for one column or index"),
    ("SHOW (?:SUMMARY )?@ CURRENT STAT(?:S|ISTICS)?", "SHOW CURRENT STATISTICS"),
    ("SHOW @ (QUALIFIED|IN XML)", r"SHOW \1"),
    ("EXPLAIN @ IN XML", "EXPLAIN IN XML"),
)

_TEMPORAL = (
    (
        "@ (?:AS |CURRENT )?(?:VALIDTIME|TRANSACTIONTIME|NONTEMPORAL) [^;]+|AS @ VALIDTIME"
        "|AS @ TRANSACTIONTIME|@statement (?:NON)?SEQUENCED|(?:@ AS|AS @) OF|@ FOR SYSTEM_TIME"
        "|PERIOD @ FOR|WITH @ SYSTEM VERSIONING|ALWAYS AS @ ROW|@ (?:UNTIL_CHANGED|UNTIL_CLOSED)",
        "temporal tables",
    ),
)

_DEFINITIONS = (
    (", @ QUEUE", "queue tables"),
    ("WITH @ (?:NO )?(?:CONCURRENT )?ISOLATED LOADING", "load isolation"),
    ("@ COLOCATE USING", "sparse maps"),
    (
        r"(?:PERM|PERMANENT|SPOOL|TEMPORARY) = [^,]*@ (?:[-+/]|HASHAMP)",
        "space that is not a product",
    ),
    ("ALTER TABLE .*(?:ADD|DROP) (?:@ NORMALIZE|NORMALIZE .*@ ,)", "NORMALIZE with other changes"),
    ("PRIMARY @ AMP", "PRIMARY AMP INDEX"),
    ("ALTER TABLE .*@ REVALIDATE", "ALTER TABLE ... REVALIDATE"),
    ("(?:COMPRESS @|@ DECOMPRESS) USING", "compression by functions"),
    ("CHAR SET @ (GRAPHIC|KANJISJIS|KANJI1)", r"the character set \1"),
    (r"CREATE (?:UNIQUE )?INDEX .*@ , (?:UNIQUE )?INDEX", "several indexes in one CREATE INDEX"),
    (
        "(?:(?:CREATE|MODIFY) (?:DATABASE|USER)|CD) .*@ "
        "(STARTUP|COLLATION|DATEFORM|PROFILE|SKEW|TIME ZONE)",
        r"\1 as an option of a database or user",
    ),
    ("CREATE USER .*DEFAULT @ CHAR SET", "a user's default character set"),
)

_QUERIES = (
    (r"PIVOT \( .*\) @ WITH", "PIVOT with a WITH clause"),
    (r"@ WITH (?:SUM|COUNT|MIN|MAX|AVG) \(", "WITH ... BY subtotals"),
    (r"@value MLINREG \(", "MLINREG"),
    ("(?:INSERT|DUMP) @ EXPLAIN|@statement DUMP EXPLAIN", "the query capture facility"),
    (r"IN \( (?:- )?0 @ TO", "IN with a range of values"),
    ("IN [0'] @ ,", "IN with a list that has no brackets"),
    ("SELECT @value AND CONSUME [^;]+", "SELECT AND CONSUME"),
    (r"TABLE \( .*\) @ (?:\)|HASH|LOCAL)", "this form of table function"),
    (r"PIVOT \( .* IN \( @ SELECT", "PIVOT with a subquery for its list of values"),
)

_VALUES = (
    (r"@value DEFAULT \(|[=,(] DEFAULT @ \(", "the DEFAULT function"),
    ("@value NEW (JSON|XML)", r"the type \1"),
    (rf"@value NEW {_NAME} \(", "user-defined functions and methods"),
    (r"(XML[A-Z]+|JSON_[A-Z]+) \( .*@ \S+", r"JSON and XML (\1)"),
    (rf"{_NAME} @ \[ [0*]", "elements of JSON values and arrays"),
    ("@ X'", "this form of literal"),
    (r"INTERVAL @ \(", "the INTERVAL function of a period"),
    (
        "@ (?:IMMEDIATELY (?:PRECEDES|SUCCEEDS)|EQUALS|P_NORMALIZE) [^;]+",
        "this comparison of periods",
    ),
    ("@type (CLOB|BLOB)", r"large objects (\1)"),
    ("@type (JSON|XML|DATASET|GRAPHIC|VARGRAPHIC|ST_GEOMETRY|MBR|MBB)", r"the type \1"),
    ("(?:@type BINARY|CHAR @) LARGE OBJECT", "large objects"),
)


def feature_at(place: ParserPosition) -> str | None:
    """The name of the feature that the parser stopped at, if it is one."""
    return place.lookup(_STATEMENTS + _TEMPORAL + _DEFINITIONS + _QUERIES + _VALUES)
