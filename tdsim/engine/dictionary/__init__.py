"""The data dictionary as users see it: the DBC views, HELP, SHOW and the system calendar."""
