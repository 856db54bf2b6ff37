// A page's script, which prints what came of its work.
import { work } from "./page.js";

work().then((result) => console.log(JSON.stringify(result)));
