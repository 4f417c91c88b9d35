"""Did the rules hold, and did a check fire?"""
