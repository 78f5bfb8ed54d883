"""`--grade`: marks a class's answers to a lesson's exercises."""
