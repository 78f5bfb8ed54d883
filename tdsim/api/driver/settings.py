"""Connection parameters: those that are simulated, those that need not be, and those refused."""

import json
import re
from collections.abc import Mapping

from tdsim import errors
from tdsim.dataclass import dataclass

# About the network, authentication, logging, and FastLoad's own sessions. None changes an answer.
_WITHOUT_EFFECT = """
    account browser code_append_file cop coplast dbs_port encryptdata error_query_count
    error_query_interval gateway_deadline govern lob_support log logdata logmech logon_timeout
    manage_error_tables max_message_body password proxy_bypass_hosts redrive sessions
    browser_tab_timeout browser_timeout concurrent_interval concurrent_limit connect_failure_ttl
    connect_timeout error_table_1_suffix error_table_2_suffix error_table_database http_proxy
    http_proxy_password http_proxy_user https_port https_proxy https_proxy_password
    https_proxy_user https_retry jws_algorithm jws_audience jws_cert jws_private_key oauth_level
    oauth_scopes oidc_cache_size oidc_claim oidc_clientid oidc_metadata oidc_metadata_cache
    oidc_prompt oidc_redirect_port oidc_refresh oidc_refresh_percent oidc_scope oidc_sslmode
    oidc_token reconnect_count reconnect_interval sslbase64 sslca sslcapath sslcipher sslcrc sslcrl
    sslmode sslnamedgroups sslocsp sslprotocol
"""
_ONLY_AT_DEFAULT = {
    "column_name": "false",
    "column_type": "false",
    "connect_function": "0",
    "fake_result_sets": "false",
    "local_catalog": "false",
    "logon_sequence_number": "",
    "partition": "dbc/sql",
    "runstartup": "false",
    "sip_support": "true",
    "sp_spl": "true",
}


@dataclass(frozen=True)
class RequestSettings:
    """A connection has them for all its requests, and an escape clause changes them for one."""

    timeout: int
    teradata_values: bool  # without it, decimals, dates and times come as text
    field_sep: str
    field_quote: str


@dataclass(frozen=True)
class Logon:
    host: str
    user: str
    database: str
    ansi_mode: bool
    settings: RequestSettings


def read_logon(json_text: str | None, keywords: Mapping[str, object]) -> Logon:
    merged = {**_json_object(json_text), **keywords}
    given = {name: str(value) for name, value in merged.items() if value is not None}
    mode = _choice(given, "tmode", "DEFAULT", "TERA", "ANSI")
    settings = RequestSettings(
        whole_number(given.pop("request_timeout", "0"), "A request timeout"),
        _choice(given, "teradata_values", "TRUE", "FALSE") == "TRUE",
        given.pop("field_sep", ","),
        given.pop("field_quote", '"'),
    )
    host, user, database = (given.pop(name, "") for name in ("host", "user", "database"))
    for name, value in given.items():
        if name not in (known := [*_WITHOUT_EFFECT.split(), *_ONLY_AT_DEFAULT]):
            hint = errors.near_name(name, (*known, "host", "user", "database", "tmode"))
            raise errors.MISUSE(f"There is no connection parameter named {name}.", hint=hint)
        if _ONLY_AT_DEFAULT.get(name, value.lower()) != value.lower():
            raise errors.NOT_SIMULATED(f"the connection parameter {name}={value}")
    if not host:
        raise errors.MISUSE("The connection parameter host is missing.", hint="Any name will do.")
    return Logon(host, user, database, mode == "ANSI", settings)


def whole_number(text: str, what: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise errors.MISUSE(f"{what} is a whole number of up to 9 digits, not {text[:30]!r}.")
    return int(text)


def _choice(given: dict[str, str], name: str, *choices: str) -> str:
    """The first is the default."""
    if (chosen := given.pop(name, choices[0]).upper()) not in choices:
        raise errors.MISUSE(f"The connection parameter {name} is one of {', '.join(choices)}.")
    return chosen


def _json_object(text: str | None) -> dict[str, object]:
    try:
        found = {} if text is None else json.loads(text)
    except (TypeError, ValueError):
        found = None
    if not isinstance(found, dict):  # the text is not shown, since it may hold a password
        raise errors.MISUSE("The first argument of connect() is the text of a JSON object.")
    return found
