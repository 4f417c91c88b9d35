"""What is each model's value of every metric?"""
