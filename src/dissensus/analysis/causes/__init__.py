"""Why raters disagree: the cause of each disputed pixel, raters' habits, and schools of opinion."""
