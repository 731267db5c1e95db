// What arrays lack.

/**
 * The items with equal keys, in the order of each key's first item.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => unknown} keyOf
 */
export const groupsBy = (items, keyOf) => [...Map.groupBy(items, keyOf).values()];
