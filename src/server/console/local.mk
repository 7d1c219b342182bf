# These are built into the program, and served as /console/FILE.
CONSOLE_FILES = \
    %D%/actions.js \
    %D%/addresses.js \
    %D%/api.js \
    %D%/base.css \
    %D%/dom.js \
    %D%/format.js \
    %D%/frame.js \
    %D%/graph.js \
    %D%/icon.svg \
    %D%/index.html \
    %D%/live.js \
    %D%/loads.js \
    %D%/login.js \
    %D%/main.js \
    %D%/page-history.js \
    %D%/page-job.js \
    %D%/page-jobs.js \
    %D%/page-load.js \
    %D%/page-overview.js \
    %D%/page-stream.js \
    %D%/page-table.js \
    %D%/page-tables.js \
    %D%/parts.css \
    %D%/parts.js \
    %D%/pictures.css \
    %D%/rejects.js \
    %D%/runs.js \
    %D%/scroll.js \
    %D%/states.js \
    %D%/steps.js \
    %D%/volume.js

EXTRA_DIST += %D%/shapes.d.ts
