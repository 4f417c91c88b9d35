"""From a report to a decision file, and from that to answers and to next month's check."""
