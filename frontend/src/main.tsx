import "./styles/theme.css";
import "./styles/base.css";
import { render } from "preact";
import { App } from "./App";
import { acceptDroppedFiles } from "./session/files";
import { resumeWork } from "./session/work";
import { startRunner } from "./state/runner";
import { view } from "./state/view";
import { listenToKeys } from "./transport/keys";

document.documentElement.dataset.view = view;
await resumeWork();
startRunner();
listenToKeys();
acceptDroppedFiles();
render(<App />, document.getElementById("app") as HTMLElement);
