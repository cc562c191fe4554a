export default function upkeepView() {
  return { page: [] };
}
