"""Every section starts from what is here: rankings, eligibility, findings and rules."""
