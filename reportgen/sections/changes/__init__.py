"""What moved since the previous report, and is the test set the same?"""
