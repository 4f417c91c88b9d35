"""Where is a model weak?"""
