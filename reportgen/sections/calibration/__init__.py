"""Can the probabilities be read as risks?"""
