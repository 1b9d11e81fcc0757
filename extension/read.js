// Chrome copies this function's text into the page, so it can use nothing from outside itself.
export function readOpening() {
  const text = (value) => (typeof value === "string" ? value.replace(/\s+/g, " ").trim().slice(0, 200) : "");
  const meta = (property) => document.querySelector(`meta[property="${property}"]`)?.content;

  function describedPosting() {
    for (const script of document.querySelectorAll('script[type="application/ld+json"]')) {
      try {
        const items = [JSON.parse(script.textContent)].flat().flatMap((item) => item["@graph"] ?? item);
        const posting = items.find((item) => [item["@type"]].flat().includes("JobPosting"));
        if (posting) return posting;
      } catch {
        // Broken structured data is common, and the page's headings will do instead.
      }
    }
    return {};
  }

  const posting = describedPosting();
  const employer = posting.hiringOrganization;
  // Greenhouse names the employer only in the window's title: "Job Application for ROLE at EMPLOYER".
  const afterAt = document.title.match(/.* at (.+)$/)?.[1];
  const first = (...values) => values.map(text).find(Boolean) ?? "";
  return {
    title: first(posting.title, document.querySelector("h1")?.innerText, meta("og:title"), document.title),
    employer: first(employer?.name, employer, afterAt, meta("og:site_name")),
  };
}
