"""Every section starts from what is here: rankings, findings, rules and the choice."""
