"""The student's side: practice, the report, and the kit that holds them."""
