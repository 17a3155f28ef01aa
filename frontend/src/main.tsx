import "./styles/theme.css";
import "./styles/base.css";
import { render } from "preact";
import { App } from "./App";
import { startReviewing } from "./review/review";
import { acceptDroppedFiles } from "./session/files";
import { followFile } from "./session/opened";
import { openWalk } from "./session/walk";
import { resumeWork } from "./session/work";
import { home } from "./state/home";
import { startRunner } from "./state/runner";
import { view } from "./state/view";
import { listenToKeys } from "./transport/keys";

document.documentElement.dataset.view = view;
if (home === "opened") followFile();
else {
  await (home === "file" ? openWalk() : resumeWork());
  startRunner();
}
listenToKeys();
if (home === "server") {
  acceptDroppedFiles();
  startReviewing();
}
render(<App />, document.getElementById("app") as HTMLElement);
