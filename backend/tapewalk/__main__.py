from tapewalk.cli import main

raise SystemExit(main())
