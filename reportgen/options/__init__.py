"""Options are declared, parsed and checked here."""
