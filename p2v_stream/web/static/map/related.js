// The papers most related to the selected one, as its own page ranks them.

import { ask } from "../api.js";

const MOST_RELATED = 10;

export class Related {
  paper = null;
  ids = [];
  isLoading = false;

  // Resolves to whether that paper is still the one wanted.
  async find(paper) {
    Object.assign(this, { paper, ids: [], isLoading: Boolean(paper) });
    if (!paper) return false;
    const none = () => ({ results: [] }); // the map's next request reports any trouble
    const { results } = await ask("similar", { id: paper, k: MOST_RELATED }).catch(none);
    if (paper !== this.paper) return false;
    Object.assign(this, { ids: results.map(({ id }) => id), isLoading: false });
    return true;
  }
}
