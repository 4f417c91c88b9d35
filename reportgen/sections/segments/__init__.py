"""This section says where the choice fails, from a search of the features."""
