# These are built into the program, and served as /console/FILE.
CONSOLE_FILES = \
    %D%/index.html
