"""What was read, and can these rows carry a conclusion?"""
