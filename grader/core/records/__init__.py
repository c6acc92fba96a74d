"""The frozen records that one step of grading hands to the next."""
