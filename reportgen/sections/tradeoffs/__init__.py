"""What does quality cost in latency, size, or another number that the user gave?"""
