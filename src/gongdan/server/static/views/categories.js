export default function categoriesView() {
  return { page: [] };
}
