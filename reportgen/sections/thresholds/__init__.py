"""Which threshold should ship, and what would it flag, catch and miss?"""
