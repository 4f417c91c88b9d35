"""What every section starts from: the assessed models, their rankings, and the forms of checks and rules."""
