"""How much does a model vary across the folds?"""
